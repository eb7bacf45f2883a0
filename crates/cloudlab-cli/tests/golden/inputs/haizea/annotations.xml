<lease-annotations>
<lease-annotation id="1"><extra><attr name="simul_userrate" value="0.1"/></extra></lease-annotation>
<lease-annotation id="2"><extra><attr name="simul_userrate" value="0.2"/></extra></lease-annotation>
<lease-annotation id="3"><extra><attr name="simul_userrate" value="0.3"/></extra></lease-annotation>
<lease-annotation id="4"><extra><attr name="simul_userrate" value="0.4"/></extra></lease-annotation>
<lease-annotation id="5"><extra><attr name="simul_userrate" value="0.5"/></extra></lease-annotation>
<lease-annotation id="6"><extra><attr name="simul_userrate" value="0.6"/></extra></lease-annotation>
<lease-annotation id="7"><extra><attr name="simul_userrate" value="0.7"/></extra></lease-annotation>
<lease-annotation id="8"><extra><attr name="simul_userrate" value="0.8"/></extra></lease-annotation>
<lease-annotation id="9"><extra><attr name="simul_userrate" value="0.9"/></extra></lease-annotation>
<lease-annotation id="10"><extra><attr name="simul_userrate" value="1.0"/></extra></lease-annotation>
<lease-annotation id="11"><extra><attr name="simul_userrate" value="1.1"/></extra></lease-annotation>
<lease-annotation id="12"><extra><attr name="simul_userrate" value="1.2"/></extra></lease-annotation>
</lease-annotations>
